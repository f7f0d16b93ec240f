// Reads a text file with a sample on each line: a name, then its features, separated by spaces.
#pragma once

#include <fstream>
#include <pvcore/pvcore.hpp>
#include <sstream>

struct Table {
  std::vector<std::string> names;
  std::vector<double> values;
  pvcore::Index width = 0;

  pvcore::Samples samples() const {
    return {values.data(), static_cast<pvcore::Index>(names.size()), width};
  }
};

inline Table read_table(const std::string& path) {
  std::ifstream file(path);
  Table table;
  for (std::string line, name; std::getline(file, line);) {
    std::istringstream fields(line);
    if (!(fields >> name)) continue;
    pvcore::Index width = 0;
    for (double value; fields >> value; ++width) table.values.push_back(value);
    if (table.names.empty()) table.width = width;
    if (!fields.eof() || width != table.width) {
      throw std::runtime_error(path + ": bad features for " + name);
    }
    table.names.push_back(name);
  }
  if (table.names.empty()) throw std::runtime_error("cannot read samples from " + path);
  return table;
}
