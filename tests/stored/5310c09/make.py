"""Make this folder's fixtures and pins. Run it with the Python of the release's own checkout."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import transformers

from bench.core.hardware import exact_hardware
from bench.data import Sample
from bench.metrics.judge.evidence import Evidence
from bench.metrics.judge.network import untrained_network
from bench.metrics.judge.reading import plain
from bench.metrics.judge.stored import Scale, StoredJudge
from bench.models.files import ModelFiles
from bench.selection import critic
from bench.training.low_rank import add_adapters

HERE = Path(__file__).resolve().parent
EARLIER = HERE.with_name("6c46805")
sys.path[:0] = [str(HERE.parents[1]), str(EARLIER)]

import releases  # noqa: E402
from releases import command  # noqa: E402

# Named after the release, because one process keeps loaded models by name.
M, BASES = f"models_{HERE.name}", f"models_{EARLIER.name}"
MADE = ("inputs", M, "rows", "runs", "pins")
MINE, JUDGE = "--config-dir conf", f"{M}/judge"
JUDGED = "metrics=[quality,meaning,fluency,reworded,sari,bleu,novelty] " + " ".join(
    f"metric.{name}.judge={JUDGE}" for name in ("quality", "meaning", "fluency")
)
# Model-written: a source and an output.
PAIRS = [
    ("Where is my parcel?", "Where has my package got to?"),
    ("Where is my parcel?", "Where is my parcel?"),
    ("Where is my parcel?", "where 's my parcel ?"),
    ("The dog sees the bird.", "The bird sees the dog."),
    ("The café opens at 9.", "At nine, the CAFÉ opens"),
    ("How do bees fly?", "bees bees how how"),
    ("How do bees fly?", ""),
]


def words(text):
    return f"{text} device=cpu precision=float32 data_dir=unused".split()


def write(path, lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def pin(kind, pins):
    """One a line."""
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(each)}" for name, each in pins.items())
    write(f"pins/{kind}.json", ["{", lines, "}"])


def make_inputs():
    sample = Sample().examples()
    lists = []
    for e in sample:
        half = " ".join(e.references[0].split()[:4] + e.source.split()[4:])
        lists.append([e.source.upper(), half, e.references[0]])  # Raw scores mind the case.
    lists[2] = lists[2][:1]  # The critic has nothing to choose here.
    write("inputs/ranked.jsonl", map(json.dumps, lists))
    write("inputs/theirs.jsonl", (json.dumps([f"{t[-1]} Ça va, 中?"]) for t in lists))
    gaps = [[] if i == 1 else [""] if i == 3 else t[::-1] for i, t in enumerate(lists)]
    write("inputs/gaps.jsonl", map(json.dumps, gaps))
    shutil.copy(EARLIER / "inputs/toy.txt", "inputs")


def make_judge():
    """Untrained, since the recipe needs people's judgements. Its tensors are the recipe's."""
    torch.manual_seed(0)
    models = {"base": f"{M}/deberta", "embedder": f"{M}/bert"}
    shutil.copytree(f"{BASES}/bert", models["embedder"])
    tokenizer = ModelFiles(models["embedder"]).tokenizer()
    sizes = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 32}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.2}
    layout = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
    layout |= {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
    labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
    config = transformers.DebertaV2Config(
        vocab_size=len(tokenizer), id2label=labels, **sizes, **layout
    )
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(models["base"])
    tokenizer.save_pretrained(models["base"])

    network = untrained_network(ModelFiles(models["base"]))
    add_adapters(network.layers[-1:], 2, torch.float32)
    network.classify.requires_grad_(True)
    trained = {name: each for name, each in network.named_parameters() if each.requires_grad}
    adapters = {
        question: {name: (torch.randn(each.shape) / 3).half() for name, each in trained.items()}
        for question in ("meaning", "fluency")
    }
    evidence = Evidence(models, adapters, exact_hardware("cpu"))
    pairs = [(plain(e.source), plain(e.references[0])) for e in Sample().examples()[:12]]
    meaning = spread(evidence.of_meaning(pairs))
    fluency = spread(evidence.of_fluency([output for _, output in pairs]))
    hashes = {role: ModelFiles(name).short_hash for role, name in models.items()}
    StoredJudge(Path(JUDGE), models, hashes, meaning, fluency).save(adapters)
    pin(
        "judges",
        {"tiny": {"judge": JUDGE, "pairs": PAIRS, "scores": releases.observe_judge(JUDGE, PAIRS)}},
    )


def spread(evidence):
    """A scale on which every feature counts, and some outputs pass while others fail."""
    weights = 1 / evidence.std(0) / evidence.shape[1]
    return Scale(np.round(weights, 3).tolist(), round(0.5 - float(evidence.mean(0) @ weights), 3))


def make_models():
    """Returns the folder in which PG-IL was trained, which its published row names."""
    # The inferences as words need more positions than the earlier GPT-2 has.
    gpt2 = transformers.GPT2LMHeadModel.from_pretrained(
        f"{BASES}/forward", n_positions=768, ignore_mismatched_sizes=True
    )
    gpt2.save_pretrained(shutil.copytree(f"{BASES}/forward", "bases/gpt2"))
    comet = (
        f"recipe.base=bases/gpt2 recipe.task._target_=user_{EARLIER.name}.Stories "
        f"recipe.knowledge.base={BASES}/t5 recipe.knowledge.task._target_=user_{HERE.name}.Facts"
    )
    tuning = ("split=train", "steps=60", "batch_size=3", "learning_rate=0.02")
    comet += "".join(f" recipe.{each} recipe.knowledge.{each}" for each in tuning)
    recipes = {
        "pg_il": f"{MINE} recipe=tiny_pg_il",
        "rvqvae": f"recipe=rvqvae recipe.task._target_=user_{HERE.name}.Rewordings "
        "recipe.split=train recipe.vocabulary_size=330 "
        "recipe.layers=1 recipe.width=16 recipe.attention_heads=2 recipe.feed_forward=16 "
        "recipe.codes=8 recipe.dropout=0 recipe.steps=120 recipe.batch_size=6 "
        "recipe.learning_rate=0.02",
        "paravmf": "recipe=paravmf_subword recipe.data.corpora=[toy.tsv] "
        "recipe.data.vocabulary_size=300 recipe.data.vector_size=16 recipe.data.vector_noise=3 "
        "recipe.model.layers=1 recipe.model.width=24 recipe.model.feed_forward=24 "
        "recipe.model.attention_heads=2 recipe.autoencoding_share=0.3 recipe.swap_shared=0 "
        "recipe.schedule.steps=300 recipe.schedule.learning_rate=0.01 "
        "recipe.schedule.batch_tokens=300 recipe.schedule.warm_up=10",
        "comet_txt": f"recipe=comet_txt {comet}",
        "comet_emb": f"recipe=comet_emb {comet}",
    }
    shutil.copy(EARLIER / "inputs/toy.tsv", "toy.tsv")
    folders = {}
    for name, text in recipes.items():
        folders[name] = command("train", *words(f"{text} runs_dir=scratch")).strip()
        shutil.copytree(folders[name], f"{M}/{name}")
    return folders["pg_il"]


def pin_systems():
    vmf = f"system.checkpoint={M}/paravmf task=file task.path=inputs/toy.txt"
    pg_il = f"system=pg_il system.model={M}/pg_il system.beam=2 limit=2"
    stories = f"{MINE} task=stories system.length=8 limit=2"
    systems = {
        "paravmf_subword": f"system=paravmf {vmf} system.beam=2",
        "pg_il": pg_il,
        "pg_il_before_imitation": f"{pg_il} system.imitation=false",
        "rvqvae": f"system=rvqvae system.model={M}/rvqvae limit=2",
        "comet_txt": f"system=comet_txt system.model={M}/comet_txt {stories}",
        "comet_emb": f"system=comet_emb system.model={M}/comet_emb {stories}",
    }
    pins = {}
    for name, text in systems.items():
        shutil.rmtree("new", ignore_errors=True)
        arguments = words(f"{text} metrics=[] selections=[top]")
        pins[name] = {"arguments": arguments, "run": releases.observe_system(arguments)}
    pin("systems", pins)


def outputs(name):
    return f"system=outputs system.name={name} system.path=inputs/{name}.jsonl"


def make_published_rows(pg_il):
    rd = f"system=rd system.forward={BASES}/forward system.backward={BASES}/reversed"
    rd += " system.contexts=4 system.context_length=8 system.samples=4 system.weight_steps=10"
    for text, recipe in [
        (f"{rd} selections=[top,30,checked]", ""),
        (outputs("theirs"), ""),
        (f"system=pg_il system.model={pg_il} system.beam=2", "recipe=tiny_pg_il"),
        ("system=truncate", ""),
    ]:
        shutil.rmtree("new")
        command(*words(f"{text} limit=6 normalize=true {JUDGED} runs_dir=new"))
        [folder] = releases.run_folders("new")
        about = f"{MINE} input={folder} commit={HERE.name} {recipe}"
        command("pack", *about.split(), "command='python -m bench experiment=pinned'")
    command("published", "data_dir=unused")


def make_runs():
    ranked = f"{outputs('ranked')} limit=6 {JUDGED}"
    runs = {
        "raw": f"{ranked} selections=[top,30] normalize=false",
        "normalized": f"{ranked} selections=[top,30] normalize=true",
        "checked": f"{ranked} selections=[checked] normalize=true",
        "by_default": f"{outputs('ranked')} limit=4 metrics=[bleu] selections=[top]",
        "gaps": f"{outputs('gaps')} limit=6 {JUDGED} selections=[top] normalize=false",
        "failed": f"system=paravmf system.checkpoint={M}/paravmf task=file "
        "task.path=inputs/toy.txt metrics=[bleu_source] selections=[top] normalize=false",
        "experiment": f"{MINE} experiment=pinned",
    }
    for text in runs.values():
        command(*words(text))
    pin("commands", {name: words(text) for name, text in runs.items()})
    command("report", "rank_by=sari")


def hide_the_machine():
    for path in Path("runs").glob("*/*/status.json"):
        if "host" in (status := releases.read_json(path)):
            write(path, [json.dumps(status | {"directory": ".", "host": "host"}, indent=1)])


def main():
    releases.require_untouched(HERE.name)
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        mock.patch.dict(os.environ, BENCH_PUBLISHED_DIR="rows"),
        # The critic's models are large, so its rules alone choose.
        mock.patch.object(critic, "_by_the_models", lambda pairs, *_: set(pairs)),
    ):
        shutil.copytree(HERE / "conf", "conf")
        shutil.copytree(EARLIER / BASES, BASES)
        make_inputs()
        make_judge()
        pg_il = make_models()
        pin_systems()
        make_published_rows(pg_il)
        make_runs()
        hide_the_machine()
        # Locks, logs and pictures hold nothing that is read again.
        unwanted = shutil.ignore_patterns(".lock", ".hydra", "*.png", "*.html")
        for name in MADE:
            shutil.rmtree(HERE / name, ignore_errors=True)
            shutil.copytree(name, HERE / name, ignore=unwanted)


if __name__ == "__main__":
    main()
