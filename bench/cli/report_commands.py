"""The verbs that work on stored runs as a whole: `report`, `human export` and `human import`."""

from omegaconf import DictConfig

from bench.cli.building import as_list, import_users_metrics, runs_dir
from bench.cli.display import show_table
from bench.core.errors import BenchError, require_bool
from bench.report import export_sheets, import_ratings, rebuild_leaderboard, write_report
from bench.report.tables import rebuild_tables
from bench.runs.rescoring import rescore


def report(config: DictConfig) -> None:
    import_users_metrics()
    if require_bool("rescore", config.rescore):
        rescore(runs_dir(config), str(config.device))
    output = None if config.output is None else str(config.output)
    print(*write_report(str(config.runs_dir), output, config.get("rank_by")), sep="\n")


def human_export(config: DictConfig) -> None:
    if config.rows is None:
        raise BenchError("Name rows of the leaderboard, such as 'rows=[rd@30,paravmf_plus]'.")
    paths = export_sheets(
        str(config.runs_dir),
        list(map(str, as_list(config.rows))),
        study=str(config.study),
        protocol=config.protocol,
        raters=config.raters,
        examples=config.examples,
        format=config.format,
        task=None if config.task_name is None else str(config.task_name),
        split=config.split,
        seed=config.seed,
        n=config.limit,
    )
    print(*paths, sep="\n")


def human_import(config: DictConfig) -> None:
    root = runs_dir(config)
    files = None if config.input is None else list(map(str, as_list(config.input)))
    rates = import_ratings(root, str(config.study), files)
    import_users_metrics()
    rebuild_leaderboard(root)
    rebuild_tables(root)
    are_alike = len({r.system for r in rates}) < len({(r.system, r.folder) for r in rates})
    rows = [
        [
            f"{rate.system} ({rate.folder})" if are_alike else rate.system,
            rate.question,
            str(rate.n),
            f"{rate.value:.1f}",
            rate.agreement,
        ]
        for rate in rates
    ]
    header = ["system", "metric", "n", "rate", "agreement"]
    show_table(f"Study {config.study}", header, rows, "Now in the leaderboard and the tables.")
