#pragma once

// Writers for the PMML elements that do not depend on how models are composed.

#include "export/ir.hpp"
#include "export/xml.hpp"

#include <optional>

namespace clearwood {

enum class PmmlType : std::uint8_t { number, string };

/// Opens a `DataField`, `DerivedField` or `OutputField`. `feature` and `value` are attributes of the last.
void open_field(XmlWriter& xml, std::string_view element, const std::string& name, PmmlType type,
                std::string_view feature = {}, std::optional<std::string_view> value = {});

/// Opens one `Apply` element for each of `functions`, as the first argument of the previous one.
void open_functions(XmlWriter& xml, std::initializer_list<std::string_view> functions);
XmlWriter& write_field_reference(XmlWriter& xml, const std::string& name);
XmlWriter& write_constant(XmlWriter& xml, double value);
XmlWriter& write_constant(XmlWriter& xml, const std::string& value);

void write_data_dictionary(XmlWriter& xml, const Model& model);

void write_predicate(XmlWriter& xml, const Predicate& predicate, const Schema& schema);

/// Writes the subtree at `root_index` as the root `Node` of a `TreeModel`. Rules become children of the root.
void write_nodes(XmlWriter& xml, const IrMember& ir_member, std::int32_t root_index, const Schema& schema);

/// Writes the `RuleSet` of a `RuleSetModel`. `ir_member` must be an ordered list of classification rules.
void write_rule_list(XmlWriter& xml, const IrMember& ir_member, const Schema& schema);

/// Writes the elements that follow the `MiningSchema` of a `RegressionModel`.
void write_equation(XmlWriter& xml, const Equation& equation, const Schema& schema);

}  // namespace clearwood
