// A slider under a figure. Each <template> inside it holds one frame's picture and caption;
// the frame with no picture is the figure's own.
customElements.define(
  "frame-slider",
  class extends HTMLElement {
    connectedCallback() {
      const figure = document.getElementById(this.getAttribute("for"));
      const frames = [...this.querySelectorAll("template")];
      const picture = figure.querySelector("img");
      const caption = figure.querySelector(".caption-text");
      const still = picture.src;
      const control = document.createElement("label");
      control.className = "slider";
      control.innerHTML = '<span></span><input type="range"><output aria-hidden="true"></output>';
      const [name, input, value] = control.children;
      name.textContent = this.getAttribute("label");
      input.max = frames.length - 1;
      input.value = frames.findIndex((frame) => !frame.dataset.webp);
      input.oninput = () => {
        const { dataset, innerHTML } = frames[input.value];
        picture.src = dataset.webp ? `data:image/webp;base64,${dataset.webp}` : still;
        caption.innerHTML = innerHTML;
        input.ariaValueText = value.textContent = dataset.step;
      };
      input.oninput();
      caption.ariaLive = "polite";
      picture.closest("a")?.replaceWith(picture); // The link would open the still picture.
      picture.after(control);
    }
  },
);

// A link to a table or figure in a folded section opens that section.
function unfold() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const section = target?.closest("details:not([open])");
  if (section) {
    section.open = true;
    target.scrollIntoView();
  }
}
addEventListener("hashchange", unfold);
unfold();
