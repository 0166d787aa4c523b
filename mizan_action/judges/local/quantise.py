"""Run as a child process, so that the memory it takes is returned: quantise WEIGHTS into DESTINATION."""

import json
import signal
import sys
from pathlib import Path
from typing import Any

from mizan_action.judges.local.failures import reason
from mizan_action.judges.local.source import QUANTISATION


def main(weights: str, destination: str) -> None:
    import mistralrs

    # Python would hold a Ctrl-C back until the runtime returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    config = json.loads(Path(weights, "config.json").read_bytes())
    # Four-bit blocks are 256 wide. For other widths the runtime would fall back to a very slow kernel.
    quantisation = "Q8_0" if config.get("hidden_size", 0) % 256 else QUANTISATION
    # Left to itself, the runtime widens every weight to 32 bits first.
    dtype = mistralrs.ModelDType.BF16 if config.get("torch_dtype") == "bfloat16" else mistralrs.ModelDType.Auto
    which: Any = mistralrs.Which.Plain(model_id=weights, write_uqff=f"{destination}/model.uqff", dtype=dtype)
    mistralrs.Runner(which, in_situ_quant=quantisation, token_source="none")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except ValueError as error:
        sys.exit(reason(error))
