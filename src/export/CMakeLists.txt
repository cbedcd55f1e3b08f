reckon_module(export advise present PkgConfig::DEFLATE)

file(GLOB html_sources CONFIGURE_DEPENDS html/*.c)
target_sources(export PRIVATE ${html_sources})
include(${PROJECT_SOURCE_DIR}/cmake/web.cmake)
reckon_embed_page(export html/page.S)
