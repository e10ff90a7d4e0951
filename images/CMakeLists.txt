add_library(halotile_pictures STATIC drawings.cpp filtered.cpp gallery.cpp)
target_include_directories(halotile_pictures PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(halotile_pictures PUBLIC halotile PRIVATE fmt::fmt)

add_executable(halotile-draw-images main.cpp)
target_link_libraries(halotile-draw-images PRIVATE halotile_pictures halotile::io)
