"""Small texts, and the command line as a user runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np

TREES = "oak elm fir oak elm fir"
FISH = "cod eel ray cod eel ray"
BIRDS = "owl jay hen owl jay hen"
DENSE = np.array([[2, 1, 0, 0], [0, 0, 0, 0], [0, 1, 3, 0], [1, 0, 1, 0]])
SPARSE = np.pad(DENSE, ((0, 0), (0, 14)))  # selects the programs' sparse likelihood
ROOT = Path(__file__).parents[1]


def run_command(*arguments, module="zoo.fit", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)
