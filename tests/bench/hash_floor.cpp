// The least that hashing a tree can cost: SHA-256 of the files that $1 lists, on every processor.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <openssl/evp.h>

int main(int argc, char** argv) {
  std::vector<std::string> paths;
  std::ifstream list(argc > 1 ? argv[1] : "");
  for (std::string path; std::getline(list, path, '\0');) paths.push_back(path);
  const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    EVP_MD_CTX* const context = EVP_MD_CTX_new();
    std::array<unsigned char, 65536> buffer{};
    for (std::size_t i = next++; i < paths.size(); i = next++) {
      const int file = open(paths[i].c_str(), O_RDONLY | O_NOFOLLOW);
      EVP_DigestInit_ex(context, sha256, nullptr);
      for (ssize_t got = 0; (got = read(file, buffer.data(), buffer.size())) > 0;)
        EVP_DigestUpdate(context, buffer.data(), static_cast<std::size_t>(got));
      EVP_DigestFinal_ex(context, buffer.data(), nullptr);
      close(file);
    }
  };
  std::vector<std::jthread> threads(std::thread::hardware_concurrency());
  for (std::jthread& thread : threads) thread = std::jthread(work);
  return paths.empty() ? 1 : 0;
}
