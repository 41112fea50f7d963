from .codec import compress as compress
from .codec import decompress as decompress
from .codec import plot_codebook as plot_codebook
from .fidelity import psnr as psnr
from .fidelity import ssim as ssim
from .palettes import palette as palette
from .palettes import save_palette as save_palette
