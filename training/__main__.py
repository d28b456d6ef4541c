import argparse
import os
import warnings
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # results must not depend on the number of cores

from training import codes, data, encoders, layers, lexicon, ontology, reference

STEPS = {
    "lexicon": lexicon.build,
    "identifiers": encoders.build_identifiers,
    "concepts": encoders.build_concepts,
    "layers": layers.build,
    "codes": codes.build,
    "ontology": ontology.build,
    "reference": reference.build,
}

parser = argparse.ArgumentParser(prog="python -m training", description="Rebuild the trained files of models/.")
parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS), help="by default all, in this order")
parser.add_argument("--out", type=Path, default=data.ROOT / "models")
arguments = parser.parse_args()
arguments.out.mkdir(parents=True, exist_ok=True)
warnings.filterwarnings("ignore", module="torch.onnx")
for step in arguments.steps:
    STEPS[step](arguments.out.resolve())
