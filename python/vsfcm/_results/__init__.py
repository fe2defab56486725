"""What a fit returns, and its summaries, frames and files."""
