"""Makes training data that teaches vision-language models to say "I don't know". docs/python.md is the manual."""

from ._native import VERSION, verdict
from ._reward import reward
from ._run import Error, run

__all__ = ["Error", "reward", "run", "verdict"]
__version__ = VERSION
