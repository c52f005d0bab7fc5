set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(clearwood_time_cpp time_cpp.cpp)
target_link_libraries(clearwood_time_cpp PRIVATE clearwood)

add_executable(clearwood_serial_share serial_share.cpp)
target_include_directories(clearwood_serial_share PRIVATE ../src)
target_link_libraries(clearwood_serial_share PRIVATE clearwood)
