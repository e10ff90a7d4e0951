find_package(Python REQUIRED COMPONENTS Interpreter)
foreach(suite IN ITEMS arrays cluster dask files gpu libraries steps)
  add_test(NAME Python.${suite} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/python/test_${suite}.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment PYTHONDONTWRITEBYTECODE=set:1 PYTHONPATH=set:${PROJECT_BINARY_DIR}/python
                  PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(Python.${suite} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}"
                                                  SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
endforeach()
