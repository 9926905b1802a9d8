name: embodiedhead
channels:
  - conda-forge
dependencies:
  # Building
  - c-compiler
  - cxx-compiler
  - cmake >=3.28
  - ninja
  - pkg-config
  - pip
  # The library
  - libtorch >=2.10,<2.15 cpu*
  - onednn >=3.10,<4
  - libhwy >=1.3,<2
  - soxr
  - nlohmann_json >=3.12,<4
  - cpr >=1.12,<2
  - openssl >=3,<4
  # The program
  - libopencv >=5,<6
  - eigen >=5,<6
  - ffmpeg >=8,<9 gpl*
  - libsndfile >=1.2,<2
  - libzip >=1.11,<2
  - libheif >=1.19,<2
  - spdlog >=1.15,<2
  - cli11 >=2.5,<3
  - indicators >=2.3,<3
  - libboost-devel >=1.88,<2
  - prometheus-cpp >=1.3,<2
  # Tests, lint and examples
  - catch2 >=3,<4
  - clang-tools 22.*
  - clang-22 # for the headers that clang-tidy needs
  - sdl3
  - python 3.13.*
  - pytorch >=2.10,<2.15 cpu*
  - transformers >=5,<6
  - scipy
  - scikit-learn
  - websockets >=15
  - selenium
  - openai >=2 # for its types, which are the Realtime protocol
  - prometheus_client
  - pytest
  - pytest-xdist
  - ruff
  - mypy
