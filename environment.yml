name: embodiedhead
channels:
  - conda-forge
dependencies:
  # Build
  - cxx-compiler
  - cmake >=3.28
  - ninja
  - ccache
  - pkg-config
  # Runtime
  - libtorch >=2.10,<2.15 cpu*
  - onednn >=3.10,<4
  - libhwy >=1.3,<2
  - libopencv >=5,<6
  - libsndfile >=1.2
  - soxr
  - ffmpeg >=8,<9 gpl*
  - nlohmann_json >=3.12
  - spdlog
  - cli11 >=2.5
  - indicators
  - cpr
  - openssl
  - eigen
  - catch2 >=3
  - clang-tools
  - pytorch >=2.10,<2.15 cpu*
  - transformers
  - ruff
  - mypy
  - pip
