target_sources(halotile PRIVATE alpha.cpp coefficients.cpp edges.cpp light.cpp lower.cpp morphology.cpp precision.cpp rank.cpp term.cpp)
target_sources(halotile PRIVATE pixel_map.cpp sampled_size.cpp sampling.cpp)
