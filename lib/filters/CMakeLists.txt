target_sources(halotile PRIVATE coefficients.cpp lower.cpp precision.cpp term.cpp)
