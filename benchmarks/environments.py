"""Where each library runs, and the set-up step that installs the peers.

Peers live in environments of their own, so that their pins never touch Riata's.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.results import Skipped

ROOT = Path(__file__).resolve().parent.parent
# Library: its environment, and what pip installs for it.
INSTALLED_PEERS = {
    "adelie": (".venv-adelie", ["adelie", "numpy<2"]),
    "celer": (".venv-peers", ["celer"]),
    "skglm": (".venv-peers", ["skglm"]),
    "glum": (".venv-peers", ["glum"]),
    "scikit-survival": (".venv-peers", ["scikit-survival"]),
    "himalaya": (".venv-peers", ["himalaya"]),
    "interpret": (".venv-peers", ["interpret-core"]),
    "dask-ml": (".venv-peers", ["dask-ml", "pyarrow"]),
}
PEERS = ("scikit-learn", "glmnet", *INSTALLED_PEERS)


def interpreter(library: str) -> str:
    """Return the program that can load `library`."""
    if library == "glmnet":
        found = shutil.which("Rscript")
    elif library in INSTALLED_PEERS:
        found = shutil.which(ROOT / INSTALLED_PEERS[library][0] / "bin" / "python")
    else:
        found = sys.executable
    if found is None:
        raise Skipped("not installed")
    return found


def install_peers() -> None:
    """Install each peer by itself, so that one failure costs only that peer."""
    for library, (folder, requirements) in INSTALLED_PEERS.items():
        python = ROOT / folder / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", ROOT / folder], check=True)
        pip = subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=False)
        print(f"{library}: {'installed' if pip.returncode == 0 else 'failed, and will be skipped'}")
    print("glmnet comes from R. On Debian: apt-get install r-cran-glmnet r-cran-domc")


if __name__ == "__main__":
    install_peers()
