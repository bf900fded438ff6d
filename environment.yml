# ./run builds .venv from this file. Whatever can change a lesson's stored output, or the opinion
# of a checker, is pinned to a minor version. tests/system/test_run.py keeps pyproject.toml in step.
name: postmortem-kit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - c-compiler
  - cxx-compiler
  - gcc=15
  - gxx=15
  # To install the kit itself
  - pip
  - hatchling
  - editables
  # The kit
  - cloudpickle=3.1
  - ipywidgets=8.1
  - jinja2=3.1
  - jupyterlab=4.6
  - markdown-it-py=4.2
  - nbclient=0.11
  - nbformat=5.11
  - plotly=7.1
  - pydantic=2.14
  - pyelftools=0.32
  - pygments=2.21
  - tree_sitter=0.25
  - tree-sitter-c=0.24
  - webencodings=0.5
  # Its tests and checkers
  - clang-format=22.1
  - hypothesis=6
  - ipykernel=7.4
  - ipython=9.17
  - jupytext=1.19
  - mypy=1.20
  - nbval=0.11
  - playwright-python=1
  - pytest=9.1
  - pytest-xdist=3.8
  - ruff=0.16
  - types-pygments=2
  # From their makers, whose one wheel serves every version of Python
  - pip:
      - import-linter==2.*
      - pystack==1.7.*
      - tree-sitter-cpp==0.23.*
