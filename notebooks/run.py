"""Execute the course's lessons and solutions from top to bottom, and store their outputs."""

import argparse
import tempfile
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

LESSON_DIRECTORY = Path(__file__).parent
DIRECTORIES = {"lessons": LESSON_DIRECTORY, "solutions": LESSON_DIRECTORY / "solutions"}


def run_notebook(path: Path, save_outputs: bool) -> None:
    """Execute the notebook at `path`. With `save_outputs`, write its outputs back to the file."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as socket_directory:  # private sockets, and no open port
        kernel = AsyncKernelManager(transport="ipc", ip=f"{socket_directory}/kernel")
        client = NotebookClient(notebook, kernel, record_timing=False, coalesce_streams=True)
        client.execute(cwd=path.parent, cleanup_kc=True)
    for cell in notebook.cells:
        if cell.cell_type == "code":  # stderr has only progress and compilation messages
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    if save_outputs:
        nbformat.write(notebook, path)


def main() -> None:
    """Run the notebooks that the command line selects."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", nargs="*", type=int, help="default: all")
    parser.add_argument("--only", choices=DIRECTORIES, help="default: both")
    parser.add_argument(
        "--check", action="store_true", help="do not write the outputs to the files"
    )
    flags = parser.parse_args()
    file_names = {
        int(path.name.partition("-")[0]): path.name
        for path in LESSON_DIRECTORY.glob("[0-9]*-*.ipynb")
    }
    if unknown_numbers := set(flags.numbers) - set(file_names):
        parser.error(f"there is no notebook {unknown_numbers.pop()}")
    directories = [DIRECTORIES[flags.only]] if flags.only else DIRECTORIES.values()
    for number in flags.numbers or sorted(file_names):
        for directory in directories:
            path = directory / file_names[number]
            print(f"Running {path.relative_to(LESSON_DIRECTORY)}", flush=True)
            run_notebook(path, save_outputs=not flags.check)


if __name__ == "__main__":
    main()
