  # For a GPU, scripts/env adds these to environment.yml, in place of its two torch packages.
  - cuda-version 13.0
  - cuda-nvcc-impl
  - cuda-cudart-dev
  - cuda-nvrtc-dev
  # conda-forge's CUDA LibTorch cannot be installed beside its OpenCV 5.
  - pip:
      - torch==2.11.*
