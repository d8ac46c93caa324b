//! Load, replicas and delay over time, as an SVG.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::outcome::Moment;
use super::scenario::MOMENTS;
use super::{Outcome, Scenario};

const SIZE: (u32, u32) = (960, 640);
const LEGEND_HEIGHT: u32 = 36;
const FONT: (&str, u32) = ("sans-serif", 16);
/// Told apart with any common colour blindness.
const COLOURS: [RGBColor; 3] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(200, 200, 200),
];
const INK: RGBColor = RGBColor(50, 50, 50);
const TARGET: RGBColor = RGBColor(204, 121, 167);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Each value holds from its second until the next one's.
struct Line {
    colour: RGBColor,
    steps: Vec<(f64, f64)>,
}

pub(super) fn draw(scenario: &Scenario, outcomes: &[Outcome]) -> Result<String> {
    let rates = &scenario.load.0;
    let stretch = rates.len().div_ceil(MOMENTS);
    let highest = |rates: &[f64]| rates.iter().copied().fold(0.0, f64::max);
    let load = rates
        .chunks(stretch)
        .enumerate()
        .map(|(index, rates)| ((index * stretch) as f64, highest(rates)));
    let load = Line {
        colour: INK,
        steps: load.collect(),
    };
    let lines = |value: fn(&Moment) -> u32| -> Vec<_> {
        let line = |(outcome, colour): (&Outcome, RGBColor)| {
            let steps = outcome
                .course
                .iter()
                .map(|it| (it.second.into(), value(it).into()));
            Line {
                colour,
                steps: steps.collect(),
            }
        };
        outcomes.iter().zip(COLOURS).map(line).collect()
    };
    let mut delays = lines(|moment| moment.delay);
    let steps = vec![(0.0, scenario.policy.target_delay.as_secs_f64())];
    delays.push(Line {
        colour: TARGET,
        steps,
    });

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
        page.fill(&WHITE)?;
        let (legend, panels) = page.split_vertically(LEGEND_HEIGHT);
        let names = outcomes.iter().map(|outcome| outcome.scaler.as_str());
        draw_legend(
            &legend,
            names.zip(COLOURS).chain([("target delay", TARGET)]),
        )?;
        let contents = [
            ("messages a second", vec![load]),
            ("replicas", lines(|moment| moment.replicas)),
            ("longest wait, s", delays),
        ];
        for (area, (title, lines)) in panels.split_evenly((3, 1)).iter().zip(contents) {
            draw_panel(area, title, &lines, rates.len() as f64)?;
        }
        page.present()?;
    }
    Ok(svg)
}

fn draw_legend<'a>(area: &Area, entries: impl Iterator<Item = (&'a str, RGBColor)>) -> Result<()> {
    let mut left = 80;
    for (name, colour) in entries {
        area.draw(&Rectangle::new(
            [(left, 18), (left + 22, 22)],
            colour.filled(),
        ))?;
        area.draw(&Text::new(name, (left + 28, 15), FONT))?;
        left += 56 + 7 * name.len() as i32;
    }
    Ok(())
}

fn draw_panel(area: &Area, title: &str, lines: &[Line], seconds: f64) -> Result<()> {
    let (unit, unit_name) = match seconds {
        ..=600.0 => (1.0, "s"),
        ..=14_400.0 => (60.0, "min"),
        ..=345_600.0 => (3600.0, "h"),
        _ => (86_400.0, "d"),
    };
    let values = lines.iter().flat_map(|line| &line.steps).map(|step| step.1);
    let mut chart = ChartBuilder::on(area)
        .margin(8)
        .margin_right(32)
        .x_label_area_size(22)
        .y_label_area_size(72)
        .build_cartesian_2d(0.0..seconds / unit, 0.0..1.1 * values.fold(5.0, f64::max))?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .bold_line_style(RGBColor(230, 230, 230))
        .y_labels(7)
        .label_style(FONT)
        .y_desc(title)
        .x_label_formatter(&|time| format!("{} {unit_name}", (time * 100.0).round() / 100.0))
        .y_label_formatter(&|value| format!("{value:.0}"))
        .draw()?;
    // Later lines lie lower and are wider, so that lines which coincide all show.
    for (depth, line) in lines.iter().enumerate().rev() {
        let mut steps = line.steps.clone();
        steps.dedup_by_key(|step| step.1);
        let ends = steps.iter().skip(1).map(|step| step.0).chain([seconds]);
        let corners = steps
            .iter()
            .zip(ends)
            .flat_map(|(&(from, value), until)| [(from / unit, value), (until / unit, value)]);
        chart.draw_series(LineSeries::new(
            corners,
            line.colour.stroke_width([2, 3, 7, 1][depth]),
        ))?;
    }
    Ok(())
}
