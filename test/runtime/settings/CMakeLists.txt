secmpi_unit_test(settings SOURCES settings_test.c LAYERS base)
target_compile_definitions(settings PRIVATE SETTINGS_PAGE="${PROJECT_SOURCE_DIR}/docs/settings.md")
