add_c_test(test_remote_module.c test_support)
target_link_libraries(test_remote_module PRIVATE stoker_remote_objects)
target_link_options(test_remote_module PRIVATE
  LINKER:--wrap=malloc,--wrap=realloc,--wrap=curl_slist_append,--wrap=XML_ParserCreate)
