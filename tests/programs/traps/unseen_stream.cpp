// Reading a stream happens in compiled code that has no hooks, so this race would not be seen.
#include <sstream>
#include <thread>

int main() {
    std::stringstream numbers("1 2");
    int first, second;
    std::thread reader([&] { numbers >> first; });
    numbers >> second;
    reader.join();
}
