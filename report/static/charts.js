// The report's charts, from the data that report/charts.py puts in the page.
"use strict";

// The arrow keys step through a chart's points, as the pointer does, and Enter chooses one.
function stepByKey(chart, event, choose) {
  const { datasets } = chart.data;
  const sets = chart.options.interaction.mode === "index" ? [...datasets.keys()] : [0];
  const [at, last] = [chart.tooltip.getActiveElements()[0]?.index ?? -1, datasets[0].data.length - 1];
  if (event.key === "Enter" && at >= 0 && choose) {
    event.stopPropagation();
    return choose(at);
  }
  const next = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: last }[event.key];
  if (next === undefined || event.altKey) return;
  event.preventDefault();
  const index = Math.max(0, Math.min(next, last));
  showPoints(chart, sets.map((datasetIndex) => ({ datasetIndex, index })));
  const lines = [...chart.tooltip.title, ...chart.tooltip.body.flatMap((part) => part.lines)];
  chart.canvas.closest(".card").querySelector("[role=status]").textContent = lines.join(". ");
}

function showPoints(chart, points) {
  chart.setActiveElements(points);
  chart.tooltip.setActiveElements(points, { x: 0, y: 0 });
  chart.update();
}

// `onCluster` gets the name of a cluster that is chosen on the map.
function drawCharts(onCluster) {
  for (const chart of Object.values(Chart.instances)) chart.destroy();
  const chartData = JSON.parse(document.getElementById("chart-data").textContent);
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(`--${name}`).trim();
  const series = colour("series").split(/,\s*/);
  const themes = [...new Set(chartData.clusters.map((cluster) => cluster.theme_id))];
  const themeColour = (theme) => series[Math.max(0, themes.indexOf(theme)) % series.length];
  const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
  const font = (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}`;

  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en" });
  Object.assign(Chart.defaults, { color: colour("soft"), borderColor: colour("line") });
  Chart.defaults.font.family = style.fontFamily;
  const legend = { position: "bottom", align: "start", onClick: null, labels: { usePointStyle: true, boxHeight: 7 } };
  const line = (label, data, at) => ({
    label,
    data,
    borderColor: series[at],
    backgroundColor: series[at],
    borderWidth: 2,
    pointRadius: data.length > 20 ? 0 : 3,
    clip: false,
  });

  function draw(name, config, choose) {
    const canvas = document.getElementById(`${name}-chart`);
    if (!canvas) return;
    const chart = new Chart(canvas, config);
    canvas.onkeydown = (event) => stepByKey(chart, event, choose);
    canvas.onblur = () => chart.canvas && showPoints(chart, []);
  }

  function map() {
    const { clusters, pages } = chartData;
    if (!clusters.length) return;
    const [left, bottom] = ["x", "y"].map((axis) => Math.min(...clusters.map((c) => c[axis] - c.radius)));
    const [right, top] = ["x", "y"].map((axis) => Math.max(...clusters.map((c) => c[axis] + c.radius)));
    const span = 1.02 * Math.max(right - left, top - bottom);
    const axis = (low, high) => ({ display: false, min: (low + high - span) / 2, max: (low + high + span) / 2 });
    const pixels = (chart, cluster) => (cluster.radius / span) * chart.width;
    const radius = ({ chart, dataIndex }) => pixels(chart, clusters[dataIndex] ?? clusters[0]);
    const names = {
      id: "names",
      afterDatasetsDraw(chart) {
        const { ctx } = chart;
        ctx.save();
        Object.assign(ctx, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3 });
        Object.assign(ctx, { fillStyle: colour("ink"), strokeStyle: colour("card") });
        chart.getDatasetMeta(0).data.forEach((disc, at) => {
          const room = pixels(chart, clusters[at]);
          if (room < 17) return;
          const size = Math.min(14, Math.max(9, room / 3.4));
          ctx.font = font(size, 600);
          const lines = clusters[at].name.split(/,\s*/).slice(0, room > 30 ? 3 : 2);
          lines.forEach((line, row) => {
            const place = [clipped(line, Math.floor((3.7 * room) / size)), disc.x, disc.y + (row - (lines.length - 1) / 2) * size * 1.15];
            ctx.strokeText(...place);
            ctx.fillText(...place);
          });
        });
        ctx.restore();
      },
    };
    const discs = {
      data: clusters.map(({ x, y }) => ({ x, y })),
      radius,
      hoverRadius: radius,
      backgroundColor: clusters.map((cluster) => `${themeColour(cluster.theme_id)}26`),
      borderColor: clusters.map((cluster) => themeColour(cluster.theme_id)),
    };
    const dots = themes.map((theme) => ({
      data: pages.filter((page) => page[0] === theme).map(([, x, y]) => ({ x, y })),
      radius: pages.length > 1500 ? 1 : pages.length > 300 ? 1.6 : 2.6,
      borderWidth: 0,
      backgroundColor: `${themeColour(theme)}b0`,
    }));
    Chart.Interaction.modes.disc = (chart, event, options) =>
      Chart.Interaction.modes.point(chart, event, options).filter((item) => item.datasetIndex === 0);
    const choose = (at) => onCluster(clusters[at].name);
    const config = {
      type: "scatter",
      data: { datasets: [discs, ...dots] },
      options: {
        layout: { autoPadding: false },
        scales: { x: axis(left, right), y: axis(bottom, top) },
        interaction: { mode: "disc" },
        plugins: {
          legend: { display: false },
          tooltip: {
            displayColors: false,
            callbacks: { label: ({ dataIndex: at }) => `${clusters[at].name}: ${clusters[at].size.toLocaleString("en")} pages` },
          },
        },
        onClick: (_, [chosen]) => chosen && choose(chosen.index),
      },
      plugins: [names],
    };
    draw("map", config, choose);
  }

  function sizes() {
    const nights = new Map(chartData.sizes.map((row) => [row.run_id, row.started_at]));
    const runs = [...nights.keys()];
    const daysRepeat = new Set(nights.values()).size < nights.size;
    const sizeOf = new Map(chartData.sizes.map((row) => [`${row.run_id} ${row.cluster_id}`, row.size]));
    const datasets = chartData.clusters
      .slice(0, 8)
      .map((cluster, at) => line(cluster.name, runs.map((run) => sizeOf.get(`${run} ${cluster.cluster_id}`) ?? 0), at));
    draw("sizes", {
      type: "line",
      data: { labels: runs.map((run) => (daysRepeat ? `run ${run}` : nights.get(run))), datasets },
      options: {
        interaction: { mode: "index", intersect: false },
        scales: { x: { grid: { display: false } }, y: { beginAtZero: true, ticks: { precision: 0 }, border: { display: false } } },
        plugins: { legend },
      },
    });
  }

  function focusedYield() {
    const rounds = chartData.rounds;
    const shares = (name) => rounds.map((round) => ({ x: round.pages_so_far, y: round[name] }));
    const title = ([{ dataIndex: at }]) => `Round ${rounds[at].round}, after ${rounds[at].pages_so_far.toLocaleString("en")} pages`;
    draw("yield", {
      type: "line",
      data: { datasets: [line("In that round", shares("share"), 0), line("So far", shares("share_so_far"), 1)] },
      options: {
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { type: "linear", min: 0, grid: { display: false }, ticks: { precision: 0 }, title: { display: true, text: "Pages fetched" } },
          y: { min: 0, max: 1, ticks: { stepSize: 0.25, format: { style: "percent", maximumFractionDigits: 0 } }, border: { display: false } },
        },
        plugins: { legend, tooltip: { callbacks: { title } } },
      },
    });
  }

  map();
  sizes();
  focusedYield();
}
