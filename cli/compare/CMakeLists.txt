find_package(nlohmann_json REQUIRED)

set(page_files report.css pictures.js viewer.js report.js report.html)
list(TRANSFORM page_files PREPEND page/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(script "'use strict';\n")
foreach(name IN LISTS page_files)
  file(READ ${name} text)
  if(name MATCHES "js$")
    string(APPEND script "${text}")
  elseif(name MATCHES "css$")
    set(style "${text}")
  else()
    string(CONFIGURE "${text}" page @ONLY)
  endif()
endforeach()
configure_file(page.cpp.in page.cpp @ONLY)

# Apart from the commands, so that tests can read a suite, and give results of devices that disagree.
add_library(halotile_cli_judging STATIC gallery.cpp report_files.cpp reports.cpp rules.cpp settle.cpp suite.cpp
                                        ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
target_link_libraries(halotile_cli_judging PUBLIC halotile_cli_common PRIVATE nlohmann_json::nlohmann_json)

target_sources(halotile-cli PRIVATE compare.cpp golden.cpp run_cases.cpp)
target_link_libraries(halotile-cli PRIVATE halotile_cli_judging)
