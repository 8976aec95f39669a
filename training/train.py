"""Rebuild the scorer's weights and print how well it does on what it was not trained on.

Run from the repository's root: `uv run --group train python training/train.py [sentences | leave]`.
"""

import argparse

import leave_model
import sentence_model

MODELS = {"sentences": sentence_model.rebuild, "leave": leave_model.rebuild}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=MODELS, help="by default, both")
    chosen = parser.parse_args().model
    for name in [chosen] if chosen else MODELS:
        MODELS[name]()
