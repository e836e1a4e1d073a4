"""Downloads the weights that the `large` tests load, so that `.ci/run` can test meanwhile.

Their other files are left for the code under test to fetch.
"""

from bench.metrics import BERTScore, Quality, Valid, by_name
from bench.models.files import ModelFiles
from bench.models.hub import BUNDLED
from bench.selection import critic
from bench.systems import ReflectiveDecoding

USERS = [
    *(Quality(), Valid(), by_name("parascore"), ReflectiveDecoding()),
    *(BERTScore(), BERTScore("roberta-base"), BERTScore().under("fr")),
]
OTHERS = ["google-t5/t5-small", "google/flan-t5-base", "HuggingFaceTB/SmolLM2-360M-Instruct"]

if __name__ == "__main__":
    used = [name for user in USERS for name in user.pretrained_models() if name != BUNDLED]
    for name in dict.fromkeys([*OTHERS, *critic.MODELS, *used]):
        files = ModelFiles(name)
        files.require("config.json")  # First, as in a run: it fixes the commit of the others.
        print(f"Fetched {name} ({files.size()}).", flush=True)
