"""LLaVA-1.5's recipe in plain Python: load, shuffle, dump. Usage: plain_mix.py BASE IDK OUTPUT"""

import json
import random
import sys
from pathlib import Path


def main(base: Path, idk: Path, output: Path) -> None:
    rows = json.loads(base.read_text()) + json.loads(idk.read_text()) * 10
    random.shuffle(rows)
    # json.dump would flatter idkgen: it does not use the C encoder.
    output.write_text(json.dumps(rows))
    print(len(rows))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
