verigate_module(receipts
  base64.cpp digest.cpp envelope.cpp json.cpp junit.cpp receipt.cpp record.cpp record_json.cpp
  summary.cpp text.cpp verification.cpp)
target_link_libraries(verigate_receipts PRIVATE OpenSSL::Crypto Poco::JSON Poco::XML)
