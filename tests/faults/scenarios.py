"""Faults that could end or hang a process: `python -m tests.faults.scenarios NAME...` runs some."""

import logging
import sys

from tests.faults import exits, losses, presses, refusals

SCENARIOS = vars(exits) | vars(losses) | vars(presses) | vars(refusals)

if __name__ == "__main__":
    loses = vars(losses).keys() & sys.argv
    logging.getLogger("wgpu").setLevel(logging.CRITICAL if loses else "WARNING")
    for scenario in sys.argv[1:]:
        SCENARIOS[scenario]()
