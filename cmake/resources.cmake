# Gathers what the library reads at run time: the shipped model and the face tracker's networks.
set(resources ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_DATADIR}/embodiedhead)
file(RELATIVE_PATH resources_from_library ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${resources})
file(MAKE_DIRECTORY ${resources})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models/default ${resources}/default SYMBOLIC)

if(EMBODIEDHEAD_PROGRAM AND NOT EXISTS ${resources}/tracker)
  # MediaPipe publishes these networks only inside its wheels, and 0.10.21 is the last with them.
  # They are the same on every platform, so one wheel serves all.
  message(NOTICE "Downloading the face tracker's networks (36 MB)")
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(scratch ${PROJECT_BINARY_DIR}/mediapipe)
  file(WRITE ${scratch}/requirements.txt "mediapipe==0.10.21 --hash=sha256:"
       "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3\n")
  execute_process(
    COMMAND ${Python3_EXECUTABLE} -m pip download --quiet --no-deps --only-binary :all: --platform
            manylinux_2_28_x86_64 --python-version 3.11 -d ${scratch} -r ${scratch}/requirements.txt
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB wheel ${scratch}/*.whl)
  file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${scratch} PATTERNS "*.tflite")
  foreach(network face_detection/face_detection_short_range face_landmark/face_landmark
                  iris_landmark/iris_landmark selfie_segmentation/selfie_segmentation)
    file(COPY ${scratch}/mediapipe/modules/${network}.tflite DESTINATION ${scratch}/tracker)
  endforeach()
  file(RENAME ${scratch}/tracker ${resources}/tracker)
  file(REMOVE_RECURSE ${scratch})
endif()
