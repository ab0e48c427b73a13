mod binding_conflicts;
mod blocks;
mod buffers;
mod classic;
mod compute;
mod draw_parameters;
mod fetch;
mod formats;
mod generic_code;
mod headers;
mod indices;
mod invocations;
mod layout_options;
mod lines;
mod missing_rate;
mod model;
mod programs;
mod ranges;
mod samples;
mod scene;
mod sharing;
mod streams;
mod together;
mod unbound_resources;
mod uniforms;
mod views;
mod write_ordering;

/// The cases that run everywhere.
pub fn all() -> Vec<crate::Case> {
    [
        binding_conflicts::CASES,
        buffers::CASES,
        blocks::CASES,
        classic::CASES,
        compute::CASES,
        compute::counted::CASES,
        draw_parameters::CASES,
        fetch::CASES,
        fetch::formats::CASES,
        fetch::lists::CASES,
        fetch::pictures::CASES,
        formats::CASES,
        generic_code::CASES,
        headers::CASES,
        indices::CASES,
        layout_options::CASES,
        invocations::CASES,
        lines::CASES,
        missing_rate::CASES,
        model::CASES,
        programs::CASES,
        programs::builtins::CASES,
        programs::primitives::CASES,
        programs::stages::CASES,
        programs::text::CASES,
        ranges::CASES,
        scene::faults::CASES,
        scene::model::CASES,
        sharing::CASES,
        streams::CASES,
        together::CASES,
        unbound_resources::CASES,
        uniforms::CASES,
        uniforms::resources::CASES,
        views::CASES,
        write_ordering::CASES,
    ]
    .concat()
}

const WHITE: &str = "out vec4 color; void main() { color = vec4(1); }";
