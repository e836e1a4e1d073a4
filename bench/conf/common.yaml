# What every command shares.
defaults:
  - _self_
  - override hydra/job_logging: none

seed: 0
device: auto  # auto, cpu, cuda or cuda:<index>
precision: auto  # auto, bfloat16, float32 or int8

hydra:
  job:
    name: bench
    chdir: false
  # A run folder holds the configuration, so Hydra need not make a folder of its own.
  output_subdir: null
  run:
    dir: .
  # Standard output is for results: Hydra's default would write every library's log there.
  hydra_logging:
    handlers: {console: {stream: "ext://sys.stderr"}}
    root: {level: WARNING}
    loggers: {hydra: {level: INFO}, hydra_plugins: {level: INFO}}
  sweep:
    dir: ${expanduser:${oc.select:runs_dir,runs}}/.hydra/${now:%Y-%m-%d_%H-%M-%S}
  help:
    app_name: paraphrase-bench
    template: |
      paraphrase-bench: generate paraphrases, and compare the systems that make them.

        python -m bench                                   Reflective Decoding on the bundled sample
        python -m bench system=rd task=quora limit=100    a run; the same command resumes it
        python -m bench -m system=copy,rd seed=0,1        a sweep; hydra/launcher=slurm sends it off
        python -m bench experiment=head_to_head limit=50  a table as CSV, Markdown and LaTeX
        python -m bench fetch experiment=head_to_head     download all that it needs
        python -m bench -m system=copy,rd dry_run=true    what is done, and what the rest will cost
        python -m bench published                         unpack the suite's own outputs
        python -m bench status                            how each run is going, and what resumes it
        python -m bench merge input=THEIR_RUNS            take in a colleague's or a cluster's runs
        python -m bench list                              systems, tasks, metrics, recipes, experiments
        python -m bench report                            a page to browse the results in
        python -m bench examples row=rd@30 output=rd.csv  a row's outputs, with scores and reasons
        python -m bench human export 'rows=[rd@30,copy]'  rating sheets; human import reads them
        python -m bench paraphrase < in.txt > out.txt     your own text; see paraphrase --help
        python -m bench export task=quora                 a split, to run your own model on
        python -m bench system=outputs system.path=out.txt task=quora      score what it wrote
        python -m bench leakage input=train.tsv           test sentences in a training file
        python -m bench compare a=rd@45 b=copy            the paired test between two rows
        python -m bench diversity a=rd@45 b=rd@30         diversity where both keep the meaning
        python -m bench correlate metrics=[bleu,chrf]     metrics against WMT's human judgements
        python -m bench train recipe=backward_lm          a model; see train --help

      == Choices (group=name) ==

      $APP_CONFIG_GROUPS
      == Settings of this command (key=value) ==

      $CONFIG
      --config-dir DIR adds your own YAML files; --hydra-help lists Hydra's other flags.
