target_sources(halotile PRIVATE chroma_geometry.cpp plane_steps.cpp video_frame.cpp video_pipeline.cpp)
