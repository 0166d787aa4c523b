// Shows a case's image, audio or video.

let mediaFiles;

function enlarge(url, location) {
  const image = Object.assign(make("img"), { src: url, alt: location });
  const size = button("", "Actual size", () => size.setAttribute("aria-pressed", dialog.classList.toggle("actual")));
  const close = button("", "Close", () => dialog.close());
  const dialog = make("dialog", "", make("div", "controls", close, size, make("small", "", location)), make("div", "picture", image));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

function mediaView([name, { location }]) {
  mediaFiles ??= new Map(dataOf("media-data").filter(Boolean));
  const { url, absent } = mediaFiles.get(location);
  const caption = make("small", "", absent ? `${location} (${absent})` : location);
  if (!url) return [make("h3", "", name), caption];
  const tag = { image: "img", audio: "audio", video: "video" }[url.slice("data:".length, url.indexOf("/"))];
  const media = Object.assign(make(tag), { src: url, alt: location, controls: true });
  const view = tag === "img" ? Object.assign(button("enlarge", media, () => enlarge(url, location)), { title: "Enlarge" }) : media;
  return [make("h3", "", name), view, caption];
}
