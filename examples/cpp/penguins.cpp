// Usage: penguins examples/penguins.csv model.json

#include <clearwood/clearwood.hpp>

#include <iostream>

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: penguins PENGUINS.csv MODEL.json\n";
        return 2;
    }
    const clearwood::Table table = clearwood::read(argv[1]);
    const clearwood::Model model = clearwood::train(table, "species", {.max_depth = 3});
    std::cout << clearwood::to_text(model);

    const clearwood::Predictions predictions = clearwood::predict(model, table);
    std::cout << "The first penguin: " << model.schema.target.levels[predictions.labels[0]] << '\n';
    clearwood::save(model, argv[2]);
} catch (const clearwood::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
