# Small runs of the models; make test-model has the large ones.
add_test(NAME model/protocols COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check)
set_tests_properties(model/protocols PROPERTIES LABELS model TIMEOUT 300 SKIP_RETURN_CODE 77)
