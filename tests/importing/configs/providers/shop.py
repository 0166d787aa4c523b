def call_api(prompt, options, context):
    print("What it prints is not the answer.")
    output = {"asked": prompt, "n": context["vars"]["n"], "state": options["config"].get("state")}
    return {"output": output, "tokenUsage": {"total": 5, "prompt": 3, "completion": 2}, "cost": 0.01}


async def later(prompt, options, context):
    return call_api(prompt, options, context)
