// For the portal and for set-up. No module, so that it runs before the first paint and a dark page
// never flashes.
try {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("crewline.theme") ?? "";
  // For an address that comes without it.
  localStorage.setItem("crewline.root", dataset.root);
} catch {
  // Storage is blocked, so the system's theme stays.
}
