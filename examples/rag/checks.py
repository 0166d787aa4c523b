import re


def numbers_are_grounded(case):
    """Each number in the answer stands in the passage that was retrieved."""
    said, known = (set(re.findall(r"\d+", case[name])) for name in ("response", "context"))
    return {"score": said <= known, "explanation": f"Not in the passage: {sorted(said - known)}"}
