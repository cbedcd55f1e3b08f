# Until the engine and the resolver exist there is nothing to link. Both must be added before this folder.
if(TARGET supervise AND TARGET resolve)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(reckon ${sources})
  target_link_libraries(reckon present resolve supervise)
  target_compile_definitions(reckon PRIVATE RECKON_VERSION="${PROJECT_VERSION}")
  set_target_properties(reckon PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS reckon)
endif()
