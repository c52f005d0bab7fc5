#include "bindings.hpp"
#include "interrupt.hpp"
#include "model_handle.hpp"

#include <clearwood/edit.hpp>
#include <clearwood/export.hpp>

#include <mutex>

namespace clearwood::python {
namespace {

Model copy_with_thread_limit(const ModelHandle& handle, std::optional<int> n_jobs) {
    Model model = handle.get_model();
    model.options.n_jobs = n_jobs;
    return model;
}

/// A `TreeEditor` whose calls release the GIL and can be interrupted. Python sees it as `_core.Editor`.
class EditorHandle {
public:
    EditorHandle(const ModelHandle& handle, const Table& table, const std::string& weight, const std::string& group,
                 std::optional<int> n_jobs)
        : cell_count_(table.rows() * table.columns().size()) {
        const Extras extras{.weight = weight,
                            .monitor = Monitor{.cancelled = [this] { return monitor_->cancelled(); }},
                            .group = group};
        run([&] { editor_.emplace(copy_with_thread_limit(handle, n_jobs), table, extras, &notes_); });
    }

    [[nodiscard]] const Notes& get_notes() const { return notes_; }

    /// Returns `function(editor)`, which must not refer to the editor's state.
    template <class Function>
    [[nodiscard]] auto query(const Function& function) {
        std::optional<std::invoke_result_t<Function, const TreeEditor&>> result;
        run([&] { result.emplace(function(*editor_)); });
        return std::move(*result);
    }

    /// Returns the binding of `method`, which changes the editor.
    template <class... Arguments>
    [[nodiscard]] static auto bind_edit(void (TreeEditor::*method)(Arguments...)) {
        return [method](EditorHandle& self, Arguments... arguments) {
            self.run([&] { std::invoke(method, *self.editor_, arguments...); });
        };
    }

    void merge_nodes(const std::vector<std::int32_t>& nodes) {
        run([&] { editor_->merge_nodes(nodes); });
    }

private:
    /// Locks only after the GIL is released: the thread that holds the lock needs the GIL to poll for signals.
    void run(FunctionRef<void()> function) {
        run_interruptibly(cell_count_, [&](const Monitor& monitor) {
            const std::scoped_lock lock(mutex_);
            monitor_ = &monitor;
            function();
        });
    }

    std::size_t cell_count_;
    std::mutex mutex_;
    const Monitor* monitor_ = nullptr;  ///< The monitor of the call in progress.
    Notes notes_;
    std::optional<TreeEditor> editor_;
};

auto list_editor_splits(EditorHandle& self, std::int32_t node) {
    return transform_to_vector(
        self.query([&](const TreeEditor& editor) { return editor.list_splits(node); }), [](const ListedSplit& split) {
            return std::tuple(split.column, split.branches, split.branch_count, split.gain, split.score);
        });
}

std::string format_editor_tree(EditorHandle& self, std::optional<std::size_t> max_leaves,
                               std::optional<int> max_depth) {
    return self.query([&](const TreeEditor& editor) {
        return to_text(editor.get_model(),
                       {.max_leaves = max_leaves, .max_depth = max_depth, .node_numbers = editor.get_node_numbers()});
    });
}

std::string draw_editor_tree(EditorHandle& self, std::size_t max_leaves) {
    return self.query([&](const TreeEditor& editor) {
        return export_model(editor.get_model(), "svg",
                            {.max_leaves = max_leaves, .node_numbers = editor.get_node_numbers()});
    });
}

std::pair<ModelHandle, Notes> refit_model(const ModelHandle& handle, const Table& table, const std::string& weight,
                                          std::optional<int> n_jobs, const std::string& group) {
    Model model = copy_with_thread_limit(handle, n_jobs);
    Notes notes;
    run_interruptibly(table.rows() * table.columns().size(), [&](const Monitor& monitor) {
        model = refit(model, table, {.weight = weight, .monitor = monitor, .group = group}, &notes);
    });
    return {ModelHandle(std::move(model)), std::move(notes)};
}

}  // namespace

void bind_editor(nb::module_& module) {
    nb::class_<EditorHandle>(module, "Editor")
        .def(nb::init<const ModelHandle&, const Table&, const std::string&, const std::string&, std::optional<int>>(),
             "model"_a, "table"_a, "weight"_a, "group"_a, "n_jobs"_a.none())
        .def_prop_ro("notes", &EditorHandle::get_notes)
        .def("list_splits", list_editor_splits)
        .def("split_node", EditorHandle::bind_edit(&TreeEditor::split_node))
        .def("set_threshold", EditorHandle::bind_edit<std::int32_t, double>(&TreeEditor::set_threshold))
        .def("set_threshold", EditorHandle::bind_edit<std::int32_t, std::string_view>(&TreeEditor::set_threshold))
        .def("merge_nodes", &EditorHandle::merge_nodes)
        .def("prune_node", EditorHandle::bind_edit(&TreeEditor::prune_node))
        .def("grow_node", EditorHandle::bind_edit(&TreeEditor::grow_node))
        .def("undo", EditorHandle::bind_edit(&TreeEditor::undo))
        .def("apply_edits", EditorHandle::bind_edit(&TreeEditor::apply_edits))
        .def("format_edits", [](EditorHandle& self) { return self.query(std::mem_fn(&TreeEditor::format_edits)); })
        .def("copy_model",
             [](EditorHandle& self) {
                 return self.query([](const TreeEditor& editor) { return ModelHandle(editor.get_model()); });
             })
        .def("to_text", format_editor_tree, "max_leaves"_a.none(), "max_depth"_a.none())
        .def("to_svg", draw_editor_tree);
    module.def("refit_model", refit_model, "model"_a, "table"_a, "weight"_a, "n_jobs"_a.none(), "group"_a = "");
}

}  // namespace clearwood::python
