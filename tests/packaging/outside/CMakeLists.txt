# Someone else's project, which knows only an installed Stoker. Its source is examples/train.c.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES C)

find_package(Stoker 0.1 REQUIRED)
add_executable(train train.c)
target_link_libraries(train PRIVATE Stoker::stoker)
