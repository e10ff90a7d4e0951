# Builds a package that can be imported from python/ in the build folder, and that a wheel is made of.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/halotile)
nanobind_add_module(halotile_python NB_SUPPRESS_WARNINGS
  batch.cpp images.cpp module.cpp runner.cpp bind_files.cpp bind_images.cpp bind_pipeline.cpp bind_steps.cpp)
set_target_properties(halotile_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_options(nanobind-static PRIVATE -Wno-shadow)
target_compile_definitions(halotile_python PRIVATE HALOTILE_VERSION="${PROJECT_VERSION}")
target_include_directories(halotile_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(halotile_python PRIVATE halotile::testing fmt::fmt)
# Other modules of the process have CUDA runtimes of their own, which must not stand in for this one.
target_link_options(halotile_python PRIVATE LINKER:--exclude-libs,ALL)

set(sources __init__.py _arrays.py _errors.py _files.py _kinds.py _pipeline.py _recent.py _step.py dask.py
            testing.py py.typed)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/halotile/)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

set(generated ${package}/_steps.py ${package}/_core.pyi)
add_custom_command(OUTPUT ${generated}
                   COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${package}
                   DEPENDS halotile_python generate.py ${sources} VERBATIM)
add_custom_target(halotile-python ALL DEPENDS ${generated})

if(SKBUILD)
  install(TARGETS halotile_python DESTINATION halotile)
  install(FILES ${sources} ${generated} DESTINATION halotile)
  install(TARGETS halotile-cli DESTINATION halotile/bin)
  install(PROGRAMS command.py DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME halotile)
endif()
