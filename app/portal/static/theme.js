// No module, so that it runs before the first paint and a dark page never flashes.
try {
  document.documentElement.dataset.theme = localStorage.getItem("crewline.theme") ?? "";
} catch {
  // Storage is blocked, so the system's theme stays.
}
