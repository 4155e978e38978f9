"""`threadcrew eval`."""

from pathlib import Path

import click

from agents.evaluation import KINDS, OWN, OWN_FOLDER, SPLITS
from agents.seam import SetupError


@click.command("eval")
@click.option(
    "--kind", "kinds", multiple=True, type=click.Choice([*KINDS, OWN], False), help="Only this kind."
)
@click.option("--split", "splits", multiple=True, type=click.Choice(SPLITS, False), help="Only this part.")
@click.option(
    "--cases",
    "own_path",
    type=click.Path(exists=True, path_type=Path),
    help=f"Run only your own cases, from this folder or file. Those in ./{OWN_FOLDER} are part of any full run.",
)
@click.option("--model", metavar="PROVIDER:NAME", help="In place of THREADCREW_MODEL.")
@click.option("--concurrency", default=4, show_default=True, type=click.IntRange(1), help="Cases at once.")
@click.option("--seconds", default=300, show_default=True, type=click.IntRange(1), help="For each case.")
@click.option(
    "--max-tokens", default=2_000_000, show_default=True, type=click.IntRange(1), help="For the whole run."
)
@click.option(
    "--json",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the results here, after each case.",
)
def evaluate(
    kinds: tuple[str, ...],
    splits: tuple[str, ...],
    own_path: Path | None,
    model: str | None,
    concurrency: int,
    seconds: int,
    max_tokens: int,
    path: Path | None,
) -> None:
    """Score the model, with your souls, on a fixed set of requests.

    It spends tokens and touches no stored thread. The exit code is 1 if the run could not be finished.
    """
    import asyncio

    from agents.evaluation.cases import chosen_cases, own_cases
    from agents.evaluation.scores import CaseResult, Limits, Scores
    from bot.logs import start_logging
    from bot.settings import load_settings

    settings = load_settings()
    if model:
        settings = settings.model_copy(update={"model": settings.team.models.resolve(model)})
    start_logging(settings.log_level, quiet=True)
    kinds, splits = kinds or (*KINDS, OWN), splits or ((OWN,) if own_path else SPLITS)
    source = own_path or Path(OWN_FOLDER)
    asked_for_own = bool(own_path) or (OWN,) in (kinds, splits)
    try:
        own = own_cases(source) if OWN in kinds and OWN in splits and source.exists() else []
    except SetupError as error:
        if asked_for_own:
            raise
        # The folder may belong to another tool.
        own = []
        click.echo(
            f"./{OWN_FOLDER} is left out, since not all of it can be read as cases:\n{error}", err=True
        )
    if not own and asked_for_own:
        raise SetupError(f"There is no .yaml case in {source}. `threadcrew feedback export` writes one.")
    cases, left_out = chosen_cases(settings.souls, kinds, splits, own)
    limits = Limits(seconds, max_tokens, concurrency)
    scores = Scores(limits, len(cases), left_out, path)
    scores.save()

    def record(result: CaseResult) -> None:
        scores.add(result)
        click.echo(f"{len(scores.results)}/{len(cases)} {result.case.name}: {result.verdict}", err=True)

    from agents.evaluation.runner import run_cases

    try:
        asyncio.run(run_cases(settings.team, cases, limits, scores.usage, record))
        click.echo(scores.report())
    finally:
        scores.save()
        if scores.usage:
            click.echo(scores.spending())
