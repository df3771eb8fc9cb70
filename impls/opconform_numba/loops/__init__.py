"""The loops that operator families share. They know arrays and storage, and no operator."""
