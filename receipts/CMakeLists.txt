file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
verigate_module(receipts ${sources})
target_link_libraries(verigate_receipts PRIVATE OpenSSL::Crypto Poco::JSON Poco::XML)
