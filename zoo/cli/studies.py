"""One run of `python -m zoo.recover`: run a study or a calibration, and output its results."""

import argparse
import json
import warnings
from pathlib import Path
from typing import Any

from zoo.cli.options import get_specified
from zoo.cli.output_checks import check_output_file
from zoo.cli.outputs import save_figure
from zoo.cli.study_flags import DESIGN_FLAGS, EXECUTION_FLAGS
from zoo.core.errors import ZooError, ZooWarning
from zoo.core.files import require_directory
from zoo.core.progress import log_status
from zoo.io.spreadsheets import convert_to_records
from zoo.models._loading import load
from zoo.studies.study import OUTPUT_FILE_NAMES
from zoo.studies.study import study as run_study


def run_recover_command(
    model_names: list[str], flags: argparse.Namespace, axis_names: list[str]
) -> int:
    """Run the command with the results of `parse_study_flags`.

    Returns
    -------
    int
        The exit status: 1 if --sbc finds miscalibration, otherwise 0.
    """
    if flags.out:
        _check_study_outputs(flags)
    warnings.filterwarnings("ignore", ".* of the fits failed", ZooWarning)  # also in the results
    options = get_specified(flags, [*EXECUTION_FLAGS, *DESIGN_FLAGS, "simulator", *axis_names])
    options["verbose"] = not flags.quiet
    if flags.sbc:
        from zoo.studies.calibration import calibrate

        calibration = calibrate(model_names, flags.method, **options)
        verdict = {"passed": calibration.passed, "verdict": calibration.verdict}
        statistics = {"statistics": convert_to_records(calibration.table)}
        _output_results(flags, calibration, str(calibration), verdict | statistics)
        return int(not calibration.passed)
    if flags.like:
        from zoo.studies.like import study_like

        study = study_like(load(flags.like, model=model_names[0]), flags.method, **options)
    else:
        study = run_study(model_names, flags.method, **options)
    if study.table["quantity"].isna().all():
        raise ZooError(study.failure_summary)
    text, json_object = repr(study), {"results": convert_to_records(study.table)}
    try:
        if flags.target is not None:
            axis = (
                "length"
                if "length" in study.varied_columns and "docs" not in study.varied_columns
                else "docs"
            )
            sample_sizes = study.data_needed(flags.target, flags.quantity or "phi", axis)
            text += f"\n\nFor an error of {flags.target:g}:\n"
            text += sample_sizes.to_string(index=False, na_rep="")
            json_object["needed"] = convert_to_records(sample_sizes)
    finally:  # the results are output even if --quantity is invalid
        _output_results(flags, study, text, json_object)
    return 0


def _check_study_outputs(flags: argparse.Namespace) -> None:
    require_directory(flags.out)
    for name in OUTPUT_FILE_NAMES:
        if (path := Path(flags.out, name)).exists():
            check_output_file(path, "out", flags)


def _output_results(
    flags: argparse.Namespace, result: Any, text: str, json_object: dict[str, Any]
) -> None:
    """Print `text` or `json_object`, and plot `result`, a Study or a Calibration, into --out."""
    print(json.dumps(json_object, indent=1) if flags.json else text, flush=True)
    if flags.out:
        from zoo import plots

        file_name = "ranks.png" if flags.sbc else "results.png"
        figure = plots.ranks(result) if flags.sbc else plots.study(result)
        save_figure(figure, Path(flags.out, file_name))
        log_status(f"Wrote results.csv, runs.csv and {file_name} into {flags.out}.")
